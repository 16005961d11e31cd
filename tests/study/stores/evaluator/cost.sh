. ./scale.sh
echo "$SCALE"
