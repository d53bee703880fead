destination: site
llm-docs: false

template:
  bootstrap: 5

navbar:
  structure:
    left: [articles, reference, news]
    right: []

news:
  cran_dates: false

articles:
  - title: Lessons
    navbar: ~
    contents: [wine, beer, analysis, survival, switching]

reference:
  - title: Fit and predict
    contents:
      - rforest
      - predict.rforest
      - tuneForest
      - grow
      - stripForest
  - title: Read a fit
    contents:
      - print.rforest
      - summary.rforest
      - fitted.rforest
      - tidy.rforest
      - treeRules
      - getTree
  - title: Explain
    contents:
      - importance
      - shuffleImportance
      - importanceTest
      - partialDependence
      - shap
      - margin
      - outlier
      - classCenter
  - title: Draw
    contents:
      - plotTree
      - varImpPlot
      - partialPlot
      - MDSplot
      - starts_with("plot.")
      - autoplot.rforest
  - title: Coming from randomForest
    contents:
      - use_as_randomForest
      - as.rforest
      - na.roughfix
      - rfImpute
      - tuneRF
      - rfcv
      - rfNews
  - title: Data, limits, frameworks and differences
    contents:
      - starts_with("rforest-")
      - wine
