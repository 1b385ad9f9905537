from ernie_gen_rec.ablation.command import main

if __name__ == "__main__":
    main()
