package kinds

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// foldStringData moves stringData into data, as the server would. An applied stringData
// key is stored under data, where dropping it later would not remove it.
func foldStringData(secret *tree.Node) {
	texts := secret.Get("stringData")
	if texts == nil || texts.Kind != tree.Object || slices.ContainsFunc(texts.Children, func(n *tree.Node) bool { return !n.IsScalar() }) {
		return // the server refuses what is malformed
	}
	for _, entry := range texts.Children {
		secret.Put(tree.NewString(entry.Name, base64.StdEncoding.EncodeToString([]byte(entry.Text))), "data")
	}
	secret.Delete("stringData")
}

// copyTemplateLabels gives a Job without labels those of its template. The server
// would not do so for ours, which has the set label.
func copyTemplateLabels(job *tree.Node) {
	labels := job.Get("spec", "template", "metadata", "labels")
	if labels != nil && job.Get("metadata", "labels") == nil {
		job.Put(labels.Clone(), "metadata")
	}
}

// dropPlaceholderBundle returns a rule that leaves a caBundle without a certificate, such as "Cg==", to whoever injects the real one.
func dropPlaceholderBundle(holders string) func(*tree.Node) {
	path := tree.MustParsePath(holders)
	return func(root *tree.Node) {
		for _, holder := range path.Select(root) {
			text := holder.Get("caBundle").Value()
			decoded, _ := base64.StdEncoding.DecodeString(text) // the server refuses a certificate that is encoded wrongly
			if !strings.Contains(text+string(decoded), "-----BEGIN") {
				holder.Delete("caBundle")
			}
		}
	}
}

// foldServiceAccount spells the deprecated alias as serviceAccountName, which
// the server would fill in once and prefer from then on.
func foldServiceAccount(pod *tree.Node) error {
	alias := pod.Get("serviceAccount")
	if alias != nil && pod.Get("serviceAccountName") == nil {
		pod.Put(tree.NewString("serviceAccountName", alias.Text))
	}
	pod.Delete("serviceAccount")
	return nil
}

// Folded returns where a kind's normalizing puts the field at path, or nil if that stays where it is.
func (k Kind) Folded(path tree.Path) tree.Path {
	for alias, name := range k.Aliases {
		folded := path.Renamed(0, alias, name)
		if folded != nil {
			return folded
		}
	}
	return path.Renamed(len(path)-1, "serviceAccount", "serviceAccountName")
}

// mergeHostAliases leaves one item per address, as an apply requires.
func mergeHostAliases(aliases *tree.Node) error {
	var merged []*tree.Node
	byIP := map[string]*tree.Node{}
	for _, alias := range aliases.Children {
		first := byIP[alias.Get("ip").Value()]
		switch {
		case first == nil:
			merged, byIP[alias.Get("ip").Value()] = append(merged, alias), alias
		case first.Get("hostnames") == nil:
			*first = *alias
		default:
			names := first.Get("hostnames")
			names.Children = append(names.Children, alias.Get("hostnames").Items()...)
		}
	}
	aliases.Children = merged
	return nil
}
