echo cents,id,name
awk -F, -v OFS=, 'NR == FNR { name[$1] = $2; next } FNR > 1 { print $4, $1, name[$2] }' customers.csv orders.csv
