awk -F, 'NR > 1 { total[$3] += $4 } END { for (city in total) print city, total[city] }' orders.csv | LC_ALL=C sort
