from pk_chat.cli import main

main()
