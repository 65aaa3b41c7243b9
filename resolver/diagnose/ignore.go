package diagnose

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/opsolve/opsolve/internal/spelling"
)

// An Ignore selects findings to leave out of a report. An empty Namespace or
// Name matches any. A finding about a Namespace counts as inside that namespace.
type Ignore struct {
	Kind            Kind
	Namespace, Name string // of the finding's object
}

// UnmarshalText parses KIND, KIND=NAMESPACE or KIND=NAMESPACE/NAME. It refuses
// an unknown kind, which would ignore nothing.
func (i *Ignore) UnmarshalText(text []byte) error {
	kind, place, hasPlace := strings.Cut(string(text), "=")
	namespace, name, hasName := strings.Cut(place, "/")
	if hasPlace && namespace == "" || hasName && (name == "" || strings.Contains(name, "/")) {
		return fmt.Errorf("%q is not of the form KIND, KIND=NAMESPACE or KIND=NAMESPACE/NAME", text)
	}
	if err := spelling.CheckKind(Kind(kind), Kinds()); err != nil {
		return err
	}
	*i = Ignore{Kind: Kind(kind), Namespace: namespace, Name: name}
	return nil
}

// MarshalText returns the form that [Ignore.UnmarshalText] reads. A Name with no Namespace has no such form.
func (i Ignore) MarshalText() ([]byte, error) {
	switch {
	case i.Namespace == "" && i.Name != "":
		return nil, fmt.Errorf("the name %q needs a namespace", i.Name)
	case i.Namespace == "":
		return []byte(i.Kind), nil
	case i.Name == "":
		return fmt.Appendf(nil, "%s=%s", i.Kind, i.Namespace), nil
	}
	return fmt.Appendf(nil, "%s=%s/%s", i.Kind, i.Namespace, i.Name), nil
}

func (i Ignore) matches(f Finding) bool {
	return i.Kind == f.Kind &&
		(i.Namespace == "" || i.Namespace == cmp.Or(f.Object.Namespace, f.Object.Name)) &&
		(i.Name == "" || i.Name == f.Object.Name)
}
