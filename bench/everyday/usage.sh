find tree -type f -printf '%s/%P\n' | awk -F/ '{ total[$2] += $1 } END { for (top in total) print top, total[top] }' | LC_ALL=C sort
