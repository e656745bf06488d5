/* Assimp's lists of keys and values. */
#include <jansson.h>

#include "bake/import/assimp/reading.h"
#include "bake/import/words.h"
#include "base/text.h"

static const struct aiMetadataEntry *find_entry(const struct aiMetadata *metadata, const char *key)
{
    for (unsigned i = 0; metadata && i < metadata->mNumProperties; i++)
        if (!strcmp(metadata->mKeys[i].data, key) && metadata->mValues[i].mData)
            return &metadata->mValues[i];
    return NULL;
}

static double number_of(const struct aiMetadataEntry *entry, double fallback)
{
    switch (entry ? entry->mType : AI_META_MAX) {
    case AI_INT32:
        return *(const int32_t *)entry->mData;
    case AI_UINT64:
        return (double)*(const uint64_t *)entry->mData;
    case AI_FLOAT:
        return *(const float *)entry->mData;
    case AI_DOUBLE:
        return *(const double *)entry->mData;
    default:
        return fallback;
    }
}

double metadata_number(const struct aiMetadata *metadata, const char *key, double fallback)
{
    return number_of(find_entry(metadata, key), fallback);
}

const char *metadata_text(const struct aiMetadata *metadata, const char *key)
{
    const struct aiMetadataEntry *entry = find_entry(metadata, key);
    return entry && entry->mType == AI_AISTRING ? ((const struct aiString *)entry->mData)->data : "";
}

/* Assimp gives all the properties that it has no use for, and drops the flag that marks a user's. So these, which FBX
 * and the modelling programs put there, are told by how their names start. */
static bool is_built_in(const char *key)
{
    static const char *const starts[] = {
        "AspectH",
        "AspectW",
        "AxisLen",
        "BackgroundMode",
        "DefaultAttributeIndex",
        "ForegroundTransparent",
        "Freeze",
        "Geometric",
        "InheritType",
        "IsNull",
        "LODBox",
        "Lcl ",
        "LookAtProperty",
        "MaxDamp",
        "MaxHandle",
        "MinDamp",
        "NegativePercentShapeSupport",
        "PostRotation",
        "PreRotation",
        "PreferedAngle",
        "QuaternionInterpolate",
        "ResolutionMode",
        "RotationActive",
        "RotationMax",
        "RotationMin",
        "RotationOffset",
        "RotationOrder",
        "RotationPivot",
        "RotationSpaceForLimitOnly",
        "RotationStiffness",
        "ScalingActive",
        "ScalingMax",
        "ScalingMin",
        "ScalingOffset",
        "ScalingPivot",
        "TranslationActive",
        "TranslationMax",
        "TranslationMin",
        "UDP3DSMAX",
        "UpVectorProperty",
        "UserProperties",
        "ViewFrustum",
        "Visibility",
        "currentUVSet",
        "filmboxTypeID",
        "lockInfluenceWeights",
        "mr displacement ",
    };
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (!strncmp(key, starts[i], strlen(starts[i])))
            return true;
    return !strcmp(key, "Show");
}

static json_t *json_of_text(const char *text)
{
    char clean[3 * sizeof(struct aiString)];
    return json_stringn(clean, text_to_utf8(clean, sizeof clean, text, strlen(text)));
}

static json_t *json_of_number(double number)
{
    if (!isfinite(number))
        return json_null();
    return number == floor(number) && fabs(number) < 1e15 ? json_integer((json_int_t)number) : json_real(number);
}

static json_t *json_of_entry(const struct aiMetadataEntry *entry)
{
    const struct aiVector3D *vector = entry->mData;
    if (entry->mType == AI_BOOL)
        return json_boolean(*(const uint8_t *)entry->mData);
    if (entry->mType == AI_AISTRING)
        return json_of_text(((const struct aiString *)entry->mData)->data);
    if (entry->mType == AI_AIVECTOR3D)
        return json_pack("[ooo]", json_of_number(vector->x), json_of_number(vector->y), json_of_number(vector->z));
    return json_of_number(number_of(entry, NAN));
}

/* Takes `value` over. */
static void set_member(json_t *object, const char *key, json_t *value)
{
    json_t *clean = json_of_text(key);
    json_object_set_new(object, json_string_value(clean), value);
    json_decref(clean);
}

/* 3ds Max keeps all of an object's in one text, as lines of "key = value", whose endings it may spell "&cr;&lf;". */
static void add_max_properties(json_t *extras, const char *given)
{
    char *text = text_copy(given);
    for (char *at = text; (at = strchr(at, '&')); at++)
        if (!strncmp(at, "&cr;", 4) || !strncmp(at, "&lf;", 4))
            memset(at, '\n', 4);
    struct text_lines lines = {text};
    for (char *line; (line = lines_take(&lines));) {
        char *equals = strchr(line, '=');
        if (equals)
            *equals = '\n';
        struct text_lines halves = {line};
        const char *key = lines_take(&halves), *value = lines_take(&halves);
        json_t *parsed = value ? json_loads(value, JSON_DECODE_ANY, NULL) : equals ? NULL : json_true();
        if (key && *key)
            set_member(extras, key, parsed ? parsed : json_of_text(value ? value : ""));
        else
            json_decref(parsed);
    }
    free(text);
}

char *metadata_fbx_extras(const struct aiMetadata *metadata)
{
    json_t *extras = json_object();
    add_max_properties(extras, metadata_text(metadata, "UserProperties"));
    for (unsigned i = 0; metadata && i < metadata->mNumProperties; i++)
        if (metadata->mValues[i].mData && !is_built_in(metadata->mKeys[i].data))
            set_member(extras, metadata->mKeys[i].data, json_of_entry(&metadata->mValues[i]));
    /* Assimp has made floats of the numbers, so more digits would only show their rounding. */
    char *text = json_object_size(extras) ? json_dumps(extras, JSON_COMPACT | JSON_REAL_PRECISION(7)) : NULL;
    json_decref(extras);
    return text;
}
