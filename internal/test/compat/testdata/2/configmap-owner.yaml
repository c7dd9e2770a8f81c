metadata:
  creationTimestamp: "2026-12-29T14:22:20Z"
  name: owner
  namespace: default
  resourceVersion: "232"
  uid: 25b76036-4a89-43af-8e34-80a91c61016a
