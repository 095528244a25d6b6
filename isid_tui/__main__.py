from isid_tui.cli.main import main

main()
