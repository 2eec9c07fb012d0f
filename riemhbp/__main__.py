from riemhbp.cli import main

main()
