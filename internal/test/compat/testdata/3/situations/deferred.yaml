- apiVersion: v1
  kind: ConfigMap
  metadata:
    creationTimestamp: "2027-01-03T02:21:39Z"
    name: owner
    namespace: deferred
    resourceVersion: "512"
    uid: 9e31475b-2eb4-46d9-9d62-ab3a166d491a
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "2"
      workloadkit/deferred-rollout: ad143aa7b08d64838178.ad143aa7b08d64838178
      workloadkit/digest: 1-4126d5703c0642419bed609d29d43560.68d266a7.0
    creationTimestamp: "2027-01-03T02:21:39Z"
    generation: 3
    labels:
      workloadkit/set: 2d2e14243ac468b61eaf525f2b6e5b94
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:workloadkit/deferred-rollout: {}
            f:workloadkit/digest: {}
          f:labels:
            f:workloadkit/set: {}
          f:ownerReferences:
            k:{"uid":"9e31475b-2eb4-46d9-9d62-ab3a166d491a"}: {}
        f:spec:
          f:replicas: {}
          f:selector: {}
      manager: shop-operator
      operation: Apply
      time: "2027-01-03T02:21:39Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:template:
            f:spec:
              f:securityContext:
                f:fsGroup: {}
      manager: editor
      operation: Update
      time: "2027-01-03T02:21:39Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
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
      time: "2027-01-03T02:21:39Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:replicas: {}
          f:selector: {}
          f:template:
            f:metadata:
              f:labels:
                .: {}
                f:app: {}
            f:spec:
              f:containers:
                k:{"name":"app"}:
                  .: {}
                  f:env:
                    .: {}
                    k:{"name":"A"}:
                      .: {}
                      f:name: {}
                  f:image: {}
                  f:imagePullPolicy: {}
                  f:name: {}
                  f:resources: {}
                  f:terminationMessagePath: {}
                  f:terminationMessagePolicy: {}
              f:dnsPolicy: {}
              f:restartPolicy: {}
              f:schedulerName: {}
              f:securityContext:
                .: {}
                f:runAsUser: {}
              f:terminationGracePeriodSeconds: {}
      manager: old-operator
      operation: Update
      time: "2027-01-03T02:21:39Z"
    name: main
    namespace: deferred
    ownerReferences:
    - apiVersion: v1
      blockOwnerDeletion: true
      controller: true
      kind: ConfigMap
      name: owner
      uid: 9e31475b-2eb4-46d9-9d62-ab3a166d491a
    resourceVersion: "524"
    uid: 3d24df6a-86b2-4129-bc9e-e07f18b4e25f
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
        - env:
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
        securityContext:
          fsGroup: 999
          runAsUser: 1000
        terminationGracePeriodSeconds: 30
  status:
    conditions:
    - lastTransitionTime: "2027-01-03T02:21:39Z"
      lastUpdateTime: "2027-01-03T02:21:39Z"
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: "True"
      type: Available
    - lastTransitionTime: "2027-01-03T02:21:39Z"
      lastUpdateTime: "2027-01-03T02:21:39Z"
      message: ReplicaSet "main-5d85776948" has successfully progressed.
      reason: NewReplicaSetAvailable
      status: "True"
      type: Progressing
    observedGeneration: 3
