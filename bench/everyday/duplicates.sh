export LC_ALL=C
find tree -type f -exec md5sum {} + | sort |
    awk '{ paths[$1] = count[$1]++ ? paths[$1] " " $2 : $2 } END { for (sum in paths) if (count[sum] > 1) print paths[sum] }' | sort
