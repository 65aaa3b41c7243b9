package document

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/opsolve/opsolve/entity"
)

// FaultProperty returns a property that cannot parse and whose value is the
// text of fault. A bundle that has it gets a defect that quotes the text, and
// so is never chosen.
func FaultProperty(fault error) entity.Property {
	value, _ := jsontext.AppendQuote(nil, strings.NewReplacer(`"`, "", "`", "").Replace(fault.Error())) // it replaces invalid UTF-8, and reports only that
	return entity.Property{Type: entity.PropertyRequiredPackage, Value: value}
}
