<adag xmlns="http://pegasus.isi.edu/schema/DAX" name="tiny">
 <job id="C" name="sum" runtime="3" cores="8"><uses file="out" link="input" size="999"/></job>
 <job id="A" name="fit" runtime="1.5"><uses file="out" link="output" size="10"/></job>
 <job id="B" name="fit" runtime="2"><uses file="out" link="output" size="20"/></job>
 <job id="D" name="idle"><profile namespace="pegasus" key="runtime">4</profile></job>
 <child ref="C"><parent ref="A"/><parent ref="B"/><parent ref="A"/><parent ref="D"/></child>
</adag>
