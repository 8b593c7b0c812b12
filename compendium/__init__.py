"""The programs behind the Makefile. They are no part of the installed library."""
