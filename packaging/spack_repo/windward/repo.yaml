repo:
  namespace: windward
  api: v2.0
