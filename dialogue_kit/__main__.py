from dialogue_kit.cli import main

main()
