#include "daemon/openapi.h"

#include "base/json_util.h"
#include "config/options.h"
#include "model/measures.h"

static const char source[] = {
#include "src/daemon/openapi.json.inc"
};

static json_t *describe_option(const struct option_row *row)
{
	json_t *schema = json_pack("{ss}", "description", row->help);
	json_t *types = json_pack("[s]", "string");
	if (option_is_switch(row))
		json_array_append_new(types, json_string("boolean"));
	else if (row->type != &option_text && row->type != &option_choice)
		json_array_append_new(types, json_string("integer"));
	if (strcmp(row->name, "limits") == 0)
		json_array_set_new(types, 1, json_string("object"));
	if (strcmp(row->name, "known_issues") == 0) {
		json_array_set_new(types, 1, json_string("array"));
		json_object_set_new(schema, "items", json_pack("{ss}", "type", "string"));
	}
	if (row->type == &option_list) {
		json_object_set_new(schema, "items", json_pack("{so}", "type", json_copy(types)));
		json_array_append_new(types, json_string("array"));
	}
	json_object_set_new(schema, "type", types);

	json_auto_t *choices = json_array();
	for (const char *const *choice = row->choices; choice && *choice; choice++)
		json_array_append_new(choices, json_string(*choice));
	if (row->type == &option_choice)
		json_object_set(schema, "enum", choices);
	return schema;
}

json_t *openapi_document(void)
{
	json_t *document = json_loadb(source, sizeof source, JSON_REJECT_DUPLICATES, NULL);
	member_set_text(json_object_get(document, "info"), "version", PACKAGE_VERSION);

	json_t *options = json_object();
	for (const struct option_row *row = option_rows; row < option_rows + option_row_count; row++)
		if (row->section == SECTION_RUN)
			json_object_set_new(options, row->name, describe_option(row));
	const json_t *schemas = json_object_get(json_object_get(document, "components"), "schemas");
	json_object_set_new(json_object_get(schemas, "Plan"), "properties", options);

	json_t *measures = json_object();
	for (const struct figure *figure = figures; figure < figures + MEASURE_COUNT; figure++)
		json_object_set_new(measures, figure->key,
				    json_pack("{ssss}", "type", "integer", "description", figure->title));
	json_object_set_new(json_object_get(schemas, "Measures"), "properties", measures);
	return document;
}
