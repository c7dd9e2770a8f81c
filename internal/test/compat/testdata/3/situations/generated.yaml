- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2027-01-03T02:21:42Z"
    name: owner
    namespace: generated
    resourceVersion: "641"
    uid: f16684d2-b047-4c4a-81f1-12b8245c3add
- apiVersion: v1
  data:
    password: bm90IGEgcmVhbCBvbmU=
  kind: Secret
  metadata:
    annotations:
      workloadkit/deletion-policy: Retain
      workloadkit/digest: 1-bda22bf272bc6894988e2805e2b8f46f.1bd9ec9b
      workloadkit/generated-keys: password
    creationTimestamp: "2027-01-03T02:21:42Z"
    labels:
      workloadkit/set: 23d5b2cc0b9daefe3823588aa6d7ecb5
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:password: {}
        f:metadata:
          f:annotations:
            f:workloadkit/deletion-policy: {}
            f:workloadkit/digest: {}
            f:workloadkit/generated-keys: {}
          f:labels:
            f:workloadkit/set: {}
      manager: shop-operator
      operation: Apply
      time: "2027-01-03T02:21:42Z"
    name: main
    namespace: generated
    resourceVersion: "644"
    uid: 17219ec7-56f5-4bb2-9d5c-bbe1e3c9526f
  type: Opaque
