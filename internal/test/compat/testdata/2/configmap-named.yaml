apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    workloadkit/digest: 1-a4987c109ce966da5b8917e34f480788.02f1b72a
  creationTimestamp: "2026-12-29T15:03:09Z"
  labels:
    workloadkit/set: 484ab52443856638bc8682bcc4296f22
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:workloadkit/digest: {}
        f:labels:
          f:workloadkit/set: {}
        f:ownerReferences:
          k:{"uid":"9f2a2433-93ee-4d52-8e12-2fab363a1c88"}: {}
    manager: shop-operator
    operation: Apply
    time: "2026-12-29T15:03:09Z"
  name: named
  namespace: default
  ownerReferences:
  - apiVersion: v1
    kind: ConfigMap
    name: owner
    uid: 9f2a2433-93ee-4d52-8e12-2fab363a1c88
  resourceVersion: "253"
  uid: 1ccf29de-4085-490f-9a03-bc69f2340dab
