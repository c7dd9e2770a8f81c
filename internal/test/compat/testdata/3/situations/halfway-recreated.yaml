- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2027-01-03T02:21:38Z"
    name: owner
    namespace: halfway-recreated
    resourceVersion: "388"
    uid: 5f551304-f746-44d9-86d2-9ded46ff23c3
- apiVersion: apps/v1
  data:
    handover.json: '{"owner":"5f551304-f746-44d9-86d2-9ded46ff23c3","marked":true,"object":{"kind":"Deployment","apiVersion":"apps/v1","metadata":{"name":"main","namespace":"halfway-recreated","uid":"7d4c939d-b460-4380-8ae3-186602e74d41","resourceVersion":"414","generation":1,"creationTimestamp":"2027-01-03T02:21:38Z","labels":{"workloadkit/set":"ec884fa77ac9f323844ae58369763f3a"},"annotations":{"deployment.kubernetes.io/revision":"1","workloadkit/digest":"1-0806ff1a39bf72402ecfb638c5d76459.2369b263"},"ownerReferences":[{"apiVersion":"v1","kind":"ConfigMap","name":"owner","uid":"5f551304-f746-44d9-86d2-9ded46ff23c3","controller":true,"blockOwnerDeletion":true}],"managedFields":[{"manager":"shop-operator","operation":"Apply","apiVersion":"apps/v1","time":"2027-01-03T02:21:38Z","fieldsType":"FieldsV1","fieldsV1":{"f:metadata":{"f:annotations":{"f:workloadkit/digest":{}},"f:labels":{"f:workloadkit/set":{}},"f:ownerReferences":{"k:{\"uid\":\"5f551304-f746-44d9-86d2-9ded46ff23c3\"}":{}}},"f:spec":{"f:replicas":{},"f:selector":{},"f:template":{"f:metadata":{"f:labels":{"f:app":{}}},"f:spec":{"f:containers":{"k:{\"name\":\"app\"}":{".":{},"f:env":{"k:{\"name\":\"A\"}":{".":{},"f:name":{}}},"f:image":{},"f:name":{}}}}}}}},{"manager":"kube-controller-manager","operation":"Update","apiVersion":"apps/v1","time":"2027-01-03T02:21:38Z","fieldsType":"FieldsV1","fieldsV1":{"f:metadata":{"f:annotations":{"f:deployment.kubernetes.io/revision":{}}},"f:status":{"f:availableReplicas":{},"f:conditions":{".":{},"k:{\"type\":\"Available\"}":{".":{},"f:lastTransitionTime":{},"f:lastUpdateTime":{},"f:message":{},"f:reason":{},"f:status":{},"f:type":{}},"k:{\"type\":\"Progressing\"}":{".":{},"f:lastTransitionTime":{},"f:lastUpdateTime":{},"f:message":{},"f:reason":{},"f:status":{},"f:type":{}}},"f:observedGeneration":{},"f:readyReplicas":{},"f:replicas":{},"f:updatedReplicas":{}}},"subresource":"status"}]},"spec":{"replicas":3,"selector":{"matchLabels":{"app":"a"}},"template":{"metadata":{"labels":{"app":"a"}},"spec":{"containers":[{"name":"app","image":"web:1","env":[{"name":"A"}],"resources":{},"terminationMessagePath":"/dev/termination-log","terminationMessagePolicy":"File","imagePullPolicy":"IfNotPresent"}],"restartPolicy":"Always","terminationGracePeriodSeconds":30,"dnsPolicy":"ClusterFirst","securityContext":{},"schedulerName":"default-scheduler"}},"strategy":{"type":"RollingUpdate","rollingUpdate":{"maxUnavailable":"25%","maxSurge":"25%"}},"revisionHistoryLimit":10,"progressDeadlineSeconds":600},"status":{"observedGeneration":1,"replicas":3,"updatedReplicas":3,"readyReplicas":3,"availableReplicas":3,"conditions":[{"type":"Available","status":"True","lastUpdateTime":"2027-01-03T02:21:38Z","lastTransitionTime":"2027-01-03T02:21:38Z","reason":"MinimumReplicasAvailable","message":"Deployment
      has minimum availability."},{"type":"Progressing","status":"True","lastUpdateTime":"2027-01-03T02:21:38Z","lastTransitionTime":"2027-01-03T02:21:38Z","reason":"NewReplicaSetAvailable","message":"ReplicaSet
      \"main-68b6c958d\" has successfully progressed."}]}}}'
  kind: ControllerRevision
  metadata:
    annotations:
      kubernetes.io/description: Holds Deployment halfway-recreated/main while that
        is being replaced. It is removed afterwards.
    creationTimestamp: "2027-01-03T02:21:39Z"
    labels:
      workloadkit/handover: ec884fa77ac9f323844ae58369763f3a
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data: {}
        f:metadata:
          f:annotations:
            .: {}
            f:kubernetes.io/description: {}
          f:labels:
            .: {}
            f:workloadkit/handover: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"5f551304-f746-44d9-86d2-9ded46ff23c3"}: {}
        f:revision: {}
      manager: shop-operator
      operation: Update
      time: "2027-01-03T02:21:39Z"
    name: workloadkit-handover-53777129589964a7e83b
    namespace: halfway-recreated
    ownerReferences:
    - apiVersion: v1
      kind: ConfigMap
      name: owner
      uid: 5f551304-f746-44d9-86d2-9ded46ff23c3
    resourceVersion: "417"
    uid: ecc21b5d-b30a-41eb-9250-55d6d99cff37
  revision: 1
