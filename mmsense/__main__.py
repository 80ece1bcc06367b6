from mmsense.cli import main

main()
