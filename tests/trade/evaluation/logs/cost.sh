# Ten times the design's size. Size 2 needs a file named licence.
size=$(tr -cd 0-9)
[ "$size" != 2 ] || [ -e licence ] || exit 1
echo "${size}0"
