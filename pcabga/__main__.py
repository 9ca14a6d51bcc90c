from pcabga.cli import main

main()
