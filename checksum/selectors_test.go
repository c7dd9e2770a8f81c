package checksum

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

var configMapsInShop = scope{kindConfigMap, "shop"}

func trackSelector(t *testing.T, tracker *Tracker, name string, generation int64, sel labels.Selector) {
	owner := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: name, Generation: generation}}
	tracker.track(t.Context(), owner, "shop", inputs{
		named:     map[objectID]*usage{{kindSecret, name}: {}, {kindSecret, "shared"}: {}},
		selectors: []selector{{kindConfigMap, sel}},
	})
}

func matchingOwners(tracker *Tracker, set labels.Set) sets.Set[string] {
	names := sets.New[string]()
	for _, owner := range tracker.byLabels.owners(configMapsInShop, set) {
		names.Insert(owner.Name)
	}
	return names
}

func parse(t *testing.T, text string) labels.Selector {
	t.Helper()
	sel, err := labels.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return sel
}

func randomSelector(r *rand.Rand) string {
	forms := []string{"K=V", "K==V", "K!=V", "K", "!K", "K in (V,V)", "K in (0,1,2,3,4,5,6,7,8)", "K notin (V,V)", "K>V", "K<V"}
	parts := make([]string, r.IntN(4))
	for i := range parts {
		parts[i] = strings.Replace(forms[r.IntN(len(forms))], "K", fmt.Sprint("k", r.IntN(3)), 1)
		for strings.Contains(parts[i], "V") {
			parts[i] = strings.Replace(parts[i], "V", fmt.Sprint(r.IntN(3)), 1)
		}
	}
	return strings.Join(parts, ",")
}

func TestIndexAgreesWithTryingEverySelector(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	tracker, model, generations := &Tracker{}, map[string][]labels.Selector{}, map[string]int64{}
	for range 3000 {
		name := fmt.Sprint("app-", r.IntN(20))
		switch r.IntN(4) {
		case 0:
			tracker.Forget(types.NamespacedName{Name: name})
			delete(model, name)
		case 1:
			generations[name]++
			delete(model, name)
			fallthrough
		default:
			sel := parse(t, randomSelector(r))
			trackSelector(t, tracker, name, generations[name], sel)
			model[name] = append(model[name], sel)
		}

		set := labels.Set{}
		for range r.IntN(5) {
			set[fmt.Sprint("k", r.IntN(3))] = fmt.Sprint(r.IntN(3))
		}
		want := sets.New[string]()
		for name, selectors := range model {
			for _, sel := range selectors {
				if !sel.Matches(set) {
					continue
				}
				want.Insert(name)
				if lookup := tracker.byLabels.rarest(configMapsInShop, requiredValues(sel)); lookup != "" && !slices.Contains(labelValues(set), lookup) {
					t.Fatalf("%q matches %q, but the cache lookup %q misses it", sel, set, lookup)
				}
			}
		}
		if diff := cmp.Diff(sets.List(want), sets.List(matchingOwners(tracker, set))); diff != "" {
			t.Fatalf("owners for %q (-want +got):\n%s", set, diff)
		}
	}

	for name := range model {
		tracker.Forget(types.NamespacedName{Name: name})
	}
	if n := len(tracker.owners) + len(tracker.byName) + len(tracker.byLabels.byValue) + len(tracker.byLabels.requiredBy); n != 0 {
		t.Errorf("forgotten owners left %d entries behind: %+v", n, tracker)
	}
}

// counted counts how often a selector is tried.
type counted struct {
	labels.Selector
	tries *int
}

func (c counted) Matches(l labels.Labels) bool {
	*c.tries++
	return c.Selector.Matches(l)
}

func TestAnEventTriesFewSelectors(t *testing.T) {
	set := labels.Set{"a-shared": "yes", "app": "7", "z-shared": "yes", "for-7": "yes", "row": "0", "column": "7"}
	tests := []struct {
		name, selector string
		owners, most   int // of 5000 owners, how many match, and how many selectors may be tried
	}{
		{"one label", "app=N", 1, 1},
		// The first owner's labels are all equally rare, so it is indexed under a shared one.
		{"among shared labels", "a-shared=yes,app=N,z-shared", 1, 2},
		{"a key per owner", "a-shared=yes,for-N", 1, 2},
		{"with a negation", "app=N,!hidden", 1, 1},
		{"unique only in combination", "row=R,column=C", 1, 142},
		{"a set of values", "a-shared in (yes,maybe),app in (N,all)", 1, 5000},
		{"the same selector everywhere", "a-shared=yes,app!=7", 0, 5000},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			tracker, tries := &Tracker{}, 0
			for i := range 5000 {
				text := strings.NewReplacer("N", fmt.Sprint(i), "R", fmt.Sprint(i/70), "C", fmt.Sprint(i%70)).Replace(tt.selector)
				trackSelector(t, tracker, fmt.Sprint("app-", i), 1, counted{parse(t, text), &tries})
			}
			if got := matchingOwners(tracker, set); got.Len() != tt.owners || tries > tt.most {
				t.Errorf("found %d owners in %d tries, want %d in at most %d", got.Len(), tries, tt.owners, tt.most)
			}
		})
	}
}
