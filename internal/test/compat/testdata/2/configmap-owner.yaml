metadata:
  creationTimestamp: "2026-12-29T14:04:17Z"
  name: owner
  namespace: default
  resourceVersion: "231"
  uid: c19e0ab1-300a-422f-866d-877758c3999c
