- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2027-01-03T02:21:37Z"
    name: owner
    namespace: strategic
    resourceVersion: "293"
    uid: 200e55f2-176e-4877-adec-81a7e5f7ceb0
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "1"
      workloadkit/digest: 1-74caa109080fa0000ee678db399a7843.6b6a1380.0
    creationTimestamp: "2027-01-03T02:21:37Z"
    generation: 1
    labels:
      workloadkit/set: c764dd387282c9dbbc0d5c5e2fe79765
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:workloadkit/digest: {}
          f:labels:
            f:workloadkit/set: {}
          f:ownerReferences:
            k:{"uid":"200e55f2-176e-4877-adec-81a7e5f7ceb0"}: {}
        f:spec:
          f:replicas: {}
          f:selector: {}
          f:template:
            f:metadata:
              f:labels:
                f:app: {}
            f:spec:
              f:containers:
                k:{"name":"app"}:
                  .: {}
                  f:env:
                    k:{"name":"A"}:
                      .: {}
                      f:name: {}
                    k:{"name":"B"}:
                      .: {}
                      f:name: {}
                  f:image: {}
                  f:name: {}
                k:{"name":"proxy"}:
                  .: {}
                  f:image: {}
                  f:name: {}
      manager: shop-operator
      operation: Apply
      time: "2027-01-03T02:21:37Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:deployment.kubernetes.io/revision: {}
        f:status:
          f:conditions:
            .: {}
            k:{"type":"Available"}:
              .: {}
              f:lastTransitionTime: {}
              f:lastUpdateTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"Progressing"}:
              .: {}
              f:lastTransitionTime: {}
              f:lastUpdateTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
          f:observedGeneration: {}
      manager: kube-controller-manager
      operation: Update
      subresource: status
      time: "2027-01-03T02:21:37Z"
    name: main
    namespace: strategic
    ownerReferences:
    - apiVersion: v1
      blockOwnerDeletion: true
      controller: true
      kind: ConfigMap
      name: owner
      uid: 200e55f2-176e-4877-adec-81a7e5f7ceb0
    resourceVersion: "307"
    uid: 76f2a0b1-d81a-453e-9079-6588cbe8c9e5
  spec:
    progressDeadlineSeconds: 600
    replicas: 0
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: a
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: a
      spec:
        containers:
        - image: proxy:1
          imagePullPolicy: IfNotPresent
          name: proxy
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        - env:
          - name: B
          - name: A
          image: web:1
          imagePullPolicy: IfNotPresent
          name: app
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status:
    conditions:
    - lastTransitionTime: "2027-01-03T02:21:37Z"
      lastUpdateTime: "2027-01-03T02:21:37Z"
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: "True"
      type: Available
    - lastTransitionTime: "2027-01-03T02:21:37Z"
      lastUpdateTime: "2027-01-03T02:21:37Z"
      message: ReplicaSet "main-568dc7878d" has successfully progressed.
      reason: NewReplicaSetAvailable
      status: "True"
      type: Progressing
    observedGeneration: 1
