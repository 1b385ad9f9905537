from ernie_gen_rec.cli import main

main()
