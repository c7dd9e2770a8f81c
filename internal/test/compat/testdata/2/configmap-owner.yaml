metadata:
  creationTimestamp: "2026-12-29T15:03:09Z"
  name: owner
  namespace: default
  resourceVersion: "234"
  uid: 9f2a2433-93ee-4d52-8e12-2fab363a1c88
