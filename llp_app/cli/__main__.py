from llp_app.cli import main

main()
