package check

import (
	"fmt"
	"strings"

	"github.com/opsolve/opsolve/entity"
	"github.com/opsolve/opsolve/internal/spelling"
)

// An Ignore selects findings to leave out of a report. An empty Package matches any.
type Ignore struct {
	Kind    entity.DefectKind
	Package string
}

// UnmarshalText parses KIND or KIND=PACKAGE. It refuses an unknown kind, which
// would ignore nothing.
func (i *Ignore) UnmarshalText(text []byte) error {
	kind, pkg, hasPackage := strings.Cut(string(text), "=")
	if hasPackage && pkg == "" {
		return fmt.Errorf("%q is not of the form KIND or KIND=PACKAGE", text)
	}
	if err := spelling.CheckKind(entity.DefectKind(kind), Kinds()); err != nil {
		return err
	}
	*i = Ignore{Kind: entity.DefectKind(kind), Package: pkg}
	return nil
}

// MarshalText returns the form that [Ignore.UnmarshalText] reads.
func (i Ignore) MarshalText() ([]byte, error) {
	if i.Package == "" {
		return []byte(i.Kind), nil
	}
	return fmt.Appendf(nil, "%s=%s", i.Kind, i.Package), nil
}

func (i Ignore) matches(f Finding) bool {
	return i.Kind == f.Kind && (i.Package == "" || i.Package == f.Package)
}
