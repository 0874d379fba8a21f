letter=$(< letter.txt)
tail -n +2 customers.csv | while IFS=, read -r id name city; do
    text=${letter//@NAME@/"$name"}
    text=${text/@CITY@/"$city"}
    printf '%s\n' "${text/@ID@/"$id"}"
done
