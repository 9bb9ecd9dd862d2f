# Prints each way in which an answer departs from the OpenAPI document. It knows the keywords that the document uses.

def resolved: if ."$ref" then (."$ref" | split("/")[1:]) as $path | $api[0] | getpath($path) else . end;

def parts: resolved | del(.allOf), (.allOf[]? | parts);

def has_type($name): type == $name or ($name == "integer" and type == "number" and . == floor);

def mismatches($unresolved; $place):
	($unresolved | resolved) as $schema | . as $value
	| (select($schema.type and (any([$schema.type] | flatten[]; . as $name | $value | has_type($name)) | not))
		| "\($place) is not of type \($schema.type)"),
	(select($schema.enum and all($schema.enum[]; . != $value)) | "\($place) may not be \($value)"),
	mismatches($schema.allOf[]? | parts; $place),
	(objects | select($schema.allOf) | (keys - [$schema | parts | .properties // {} | keys[]])[]
		| "\($place).\(.) is not described"),
	([$schema.anyOf[]? as $choice | [mismatches($choice; $place)]] | select(all(length > 0)) | .[][]),
	(arrays | select($schema.items) | .[] | mismatches($schema.items; "\($place)[]")),
	(objects | (($schema.required // []) - keys)[] | "\($place).\(.) is missing"),
	(objects | keys[] as $key | .[$key]
		| if $schema.properties[$key] then mismatches($schema.properties[$key]; "\($place).\($key)")
		else select($schema.additionalProperties == false) | "\($place).\($key) is not described" end);

$api[0].paths[$route][$method].responses[$status] as $response
| if $response then mismatches($response | resolved | .content[].schema; "") else "this status is not described" end
