"""The book. Its source folder is the root of the project, so that links also work outside it."""

project = "momlib"
author = copyright = "The momlib developers"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx-mathjax-offline"]
include_patterns = ["index.md", "CHANGELOG.md", "data/*.md", "docs/*.md", "notebooks/*"]

nb_execution_mode = "off"
nb_code_prompt_show = "Show the code of this figure"
nb_code_prompt_hide = "Hide the code of this figure"
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
autodoc_typehints = "none"
autodoc_member_order = "bysource"
default_role = "code"
napoleon_use_ivar = True

html_theme = "furo"
html_title = "momlib"
html_static_path = ["book.css"]
html_css_files = ["book.css"]
html_copy_source = False
