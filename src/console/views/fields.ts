/**
 * SQL for a jsonb object as a list of names and texts. PostgreSQL prints each value, so numbers stay exact.
 * `order` is a jsonb array of names, since jsonb does not keep the order of a query's columns.
 */
export function fieldsSql(
  object: string,
  order: string,
  { fields, characters }: { fields: number; characters: number },
): string {
  return `array_to_json(ARRAY(
    SELECT json_build_array(f.key, CASE WHEN length(f.value) > ${characters} THEN left(f.value, ${characters})
                            || '…' ELSE f.value END)
    FROM jsonb_each_text(${object}) AS f
    LEFT JOIN jsonb_array_elements_text(${order}) WITH ORDINALITY AS c (name, place) ON c.name = f.key
    ORDER BY c.place, f.key LIMIT ${fields}))`;
}
