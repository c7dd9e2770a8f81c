package intent

import (
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
	"github.com/workloadkit/workloadkit/internal/stamp"
)

// keepChecksum keeps the live object's checksum annotations where the desired ones were chosen without a sight of it.
func (i *Intent) keepChecksum() {
	live, template := i.request.Live, i.Full.Get("spec", "template")
	want := stamp.Marks{Stamp: stampOf(i.Full), Unseen: i.Full.Get("metadata", "annotations", kube.UnseenAnnotation).Value()}
	if live == nil || want.Stamp == "" || want.Unseen == "" && live.GetAnnotations()[kube.BaselineAnnotation] != want.Stamp {
		return
	}
	root, err := i.TreeOf(live)
	if err != nil {
		return
	}
	kept := want.Over(stamp.Read(live.GetAnnotations(), map[string]string{kube.ChecksumAnnotation: stampOf(root)}))
	if kept == want {
		return
	}
	setMark(template, kube.ChecksumAnnotation, kept.Stamp)
	kept.Write(func(key, value string, isPresent bool) {
		setMark(i.Full, key, "")
		if isPresent {
			i.Full.Put(tree.NewString(key, value), "metadata", "annotations")
		}
	})
}

func stampOf(root *tree.Node) string {
	return root.Get("spec", "template", "metadata", "annotations", kube.ChecksumAnnotation).Value()
}
