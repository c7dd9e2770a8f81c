apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - workloadkit.example.com_apps.yaml # generated
  - role.yaml # generated
  - account.yaml
  - operator.yaml
images:
  - name: app-operator
    newName: app-operator # set this to where you pushed the image
    newTag: dev
