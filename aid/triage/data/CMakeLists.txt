loaderlab_share(triage)
