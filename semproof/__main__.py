from semproof.cli.main import main

main()
