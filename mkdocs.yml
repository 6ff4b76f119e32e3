site_name: linmod
site_description: R's lm() for Python
exclude_docs: "*.py"
theme:
  name: readthedocs
  highlightjs: false
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - index.md
  - Tutorials:
      - tutorial-simple-regression.md
      - tutorial-matrix-form.md
      - tutorial-comparisons.md
      - tutorial-glm.md
      - tutorial-experiments.md
      - tutorial-panels.md
  - from-r.md
  - Fit a model:
      - formulas.md
      - data.md
      - glm.md
      - fixed-effects.md
      - large-data.md
  - Test, check and choose:
      - models.md
      - tests-and-means.md
      - robust.md
      - plots.md
      - choosing.md
  - Publish and use:
      - publishing.md
      - saving.md
  - Teach:
      - teaching.md
      - datasets.md
  - About:
      - differences.md
      - performance.md
      - accuracy.md
      - reference.md
      - contributing.md
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            heading_level: 3
