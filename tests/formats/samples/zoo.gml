# Invented. One degree of the equator is 111.19 km.
graph [
  label "Tiny"
  node [ id 0 label "M&#225;laga" Longitude 0.0 Latitude 0.0 ]
  node [ id 1 label "None" Longitude 1.0 Latitude 0.0 hyperedge 1 ]
  node [ id 2 label "None" Internal 0 ]
  node [ id 3 label "Island" Longitude -5.5 Latitude 3.0 ]
  edge [ source 1 target 0 LinkSpeedRaw 1e9 ]
  edge [ source 0 target 1 LinkLabel "OC48/STM16" ]
  edge [ source 1 target 2 LinkLabel "Dark Blue" ]
  edge [ source 2 target 2 ]
]
