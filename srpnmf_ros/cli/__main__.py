"""`python -m srpnmf_ros.cli` is `srpnmf`."""

from srpnmf_ros.cli import main

if __name__ == "__main__":
    main(prog_name="srpnmf")
