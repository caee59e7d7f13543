package workloads

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"time"
)

type object = map[string]any

// Schema returns the JSON Schema of a suite file, for editors. It knows each key in its standard
// spelling, and leaves units and the rules between keys to Open.
func Schema() []byte {
	schema := structSchema(reflect.TypeFor[suiteFile]())
	schema["$schema"] = "http://json-schema.org/draft-07/schema#"
	schema["title"] = "mqbench suite"
	schema["patternProperties"] = object{"^x-": object{"description": "Ignored: a place for YAML anchors."}}
	schema["definitions"] = object{
		"workload": sweepableSchema(reflect.TypeFor[Workload](), false),
		"target":   anyOf(object{"type": "string"}, sweepableSchema(reflect.TypeFor[Target](), listSchema(textSchema()))),
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(schema); err != nil {
		panic(err) // It holds only maps, lists and texts.
	}
	return []byte(out.String())
}

func anyOf(choices ...object) object { return object{"anyOf": choices} }
func listSchema(item object) object  { return object{"type": "array", "items": item} }
func textSchema() object             { return object{"type": []string{"string", "number", "boolean"}} }

// sweepableSchema adds the key sweep, whose other keys may be as given.
func sweepableSchema(t reflect.Type, otherKeys any) object {
	axes := object{}
	for _, key := range keysOf(t) {
		if key != "name" && key != "label" {
			axes[key] = object{"type": "array", "minItems": 1}
		}
	}
	for _, f := range fieldsOf(t) {
		if f.Type.Kind() == reflect.Map || f.Type.Kind() == reflect.Struct && !isScalar(f.Type) {
			axes[f.key] = object{"type": []string{"array", "object"}}
		}
	}
	schema := structSchema(t)
	schema["properties"].(object)[sweepKey] = object{
		"description": "Lists of values. Every combination is run.",
		"type":        "object", "properties": axes, "additionalProperties": otherKeys,
		"patternProperties": object{`^(headers|options)\.`: listSchema(textSchema())},
	}
	return schema
}

func structSchema(t reflect.Type) object {
	properties, required := object{}, []string{}
	both := pairs[t]
	for _, f := range fieldsOf(t) {
		property := typeSchema(f.Type, f)
		property["description"] = f.Tag.Get("help")
		properties[f.key] = property
		if f.key == both.low {
			property = typeSchema(f.Type, f)
			property["description"] = "In place of " + both.low + " and " + both.high + "."
			properties[both.key] = property
		}
		// A workload's handler.mean or keys.count may come from its defaults or its sweep.
		inheritable := t == reflect.TypeFor[Handler]() || t == reflect.TypeFor[Keys]()
		if f.required && !inheritable && f.key != both.low && f.key != both.high {
			required = append(required, f.key)
		}
	}
	schema := object{"type": "object", "properties": properties, "additionalProperties": false}
	if len(required) > 0 {
		schema["required"] = required
	}
	return schema
}

func typeSchema(t reflect.Type, f field) object {
	switch {
	case t == reflect.TypeFor[*node]():
		return object{"allOf": []object{{"$ref": "#/definitions/" + f.Tag.Get("holds")}}}
	case isScalar(t):
		return scalarSchema(t, f)
	case t.Kind() == reflect.Map:
		return object{"type": "object", "additionalProperties": textSchema()}
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Struct && mainKeys[t.Elem()] == "" && t.Elem() != reflect.TypeFor[Fault]():
		return listSchema(structSchema(t.Elem()))
	case t.Kind() == reflect.Slice:
		// One text may stand for a list of one.
		return object{"type": []string{"array", "string"}, "items": typeSchema(t.Elem(), f)}
	case t == reflect.TypeFor[Fault]():
		return anyOf(object{"type": "string", "pattern": `@|\$\{`}, structSchema(t))
	case mainKeys[t] != "":
		main, _ := findField(t, mainKeys[t])
		return anyOf(scalarSchema(main.Type, main), structSchema(t))
	}
	return structSchema(t)
}

func scalarSchema(t reflect.Type, f field) object {
	variable := object{"type": "string", "pattern": `\$\{`}
	switch {
	case len(f.words) > 0:
		return anyOf(object{"enum": f.words}, variable)
	case t == reflect.TypeFor[time.Duration]():
		return anyOf(object{"type": "string"}, object{"const": 0})
	case t.Kind() == reflect.Bool:
		return anyOf(object{"type": "boolean"}, variable)
	case t.Kind() == reflect.String || t == reflect.TypeFor[Limit]():
		return object{"type": "string"}
	}
	// A number may also be text, such as 10k or 1KiB.
	schema := object{"type": []string{"integer", "string"}, "minimum": 0}
	if slices.Contains([]reflect.Kind{reflect.Float64, reflect.Struct}, t.Kind()) {
		schema["type"] = []string{"number", "string"}
	}
	for key, bound := range map[string]string{"minimum": f.low, "maximum": f.high} {
		if bound != "" {
			schema[key] = json.Number(formatNumber(f.bound(bound)))
		}
	}
	return schema
}
