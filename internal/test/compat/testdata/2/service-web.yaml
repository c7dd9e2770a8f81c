apiVersion: v1
kind: Service
metadata:
  annotations:
    workloadkit/digest: 1-aa8ba4e19f87a0def7f50f3967b64251.8daebaa4
  creationTimestamp: "2026-12-29T15:03:09Z"
  labels:
    workloadkit/set: 5302d54a37719e43c150cc1ada3cabb7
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
      f:spec:
        f:ports:
          k:{"port":80,"protocol":"TCP"}:
            .: {}
            f:port: {}
    manager: shop-operator
    operation: Apply
    time: "2026-12-29T15:03:09Z"
  name: web
  namespace: default
  ownerReferences:
  - apiVersion: v1
    blockOwnerDeletion: true
    controller: true
    kind: ConfigMap
    name: owner
    uid: 9f2a2433-93ee-4d52-8e12-2fab363a1c88
  resourceVersion: "251"
  uid: a3b88959-d4c0-4413-8d39-483288344db0
spec:
  clusterIP: 10.96.110.208
  clusterIPs:
  - 10.96.110.208
  internalTrafficPolicy: Cluster
  ipFamilies:
  - IPv4
  ipFamilyPolicy: SingleStack
  ports:
  - port: 80
    protocol: TCP
    targetPort: 80
  sessionAffinity: None
  type: ClusterIP
status:
  loadBalancer: {}
