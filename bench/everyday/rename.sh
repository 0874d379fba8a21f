photos=(photos/IMG_*.jpg)
for path in "${photos[@]}"; do
    [[ $path =~ ([0-9]+)_([0-9]+) ]] && mv "$path" "${path/$BASH_REMATCH/${BASH_REMATCH[2]}_${BASH_REMATCH[1]}}"
done
for path in "${photos[@]}"; do [[ -e $path ]] || ((++gone)); done
echo "$gone"
