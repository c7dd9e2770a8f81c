metadata:
  creationTimestamp: "2027-01-03T02:21:37Z"
  name: owner
  namespace: default
  resourceVersion: "231"
  uid: 8d88981c-0e8e-4b01-8f6f-f0a638b8ac4a
