metadata:
  creationTimestamp: "2026-12-25T05:17:19Z"
  name: owner
  namespace: default
  resourceVersion: "213"
  uid: ca0d05ae-c281-47e8-be69-f8be0add048f
