metadata:
  creationTimestamp: "2026-12-25T04:02:01Z"
  name: owner
  namespace: default
  resourceVersion: "209"
  uid: 3b95da1b-4524-475d-92b4-f9ea2e6f3794
