from ccost.cli.app import main

main()
