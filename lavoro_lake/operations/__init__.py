"""What a person asks the lake to do, with a folder for each command."""
