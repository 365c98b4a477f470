-- A rater's place opens only with their key. One who joined before this has none yet.
alter table raters add column key_digest text;

-- How a submission ended on Prolific, which holds whether or not the rater's answers are used.
alter table raters add column submission_end text;
update raters set submission_end = exclusion
where exclusion in ('returned', 'timed_out', 'rejected');

-- The model's own figure, before any calibration.
alter table captions add column raw_confidence real;

create index items_by_view on items (view_id);

drop view study_answers;

create view all_study_answers as
select
    studies.name as study, raters.hash as rater, assignments.rater_group,
    study_photos.file as image, views.condition, system_a.name as system_a, a.text as caption_a,
    system_b.name as system_b, b.text as caption_b, answers.question,
    case answers.caption_id when a.id then system_a.name when b.id then system_b.name end as about,
    answers.value, assignments.swapped, assignments.seconds, assignments.saved_at,
    assignments.counted,
    case
        -- The table marks a silent paid rater only when the next rater asks for an item.
        when studies.state = 'open' and held_until < strftime('%Y-%m-%dT%H:%M:%f', 'now') then 'idle'
        when raters.exclusion is not null then raters.exclusion
        when assignments.rater_group != raters.rater_group then 'changed_group'
    end as exclusion
from answers
join assignments on assignments.id = answers.assignment_id
join raters on raters.id = assignments.rater_id
join studies on studies.id = raters.study_id
join items on items.id = assignments.item_id
join views on views.id = items.view_id
join study_photos on study_photos.id = views.photo_id
join captions as a on a.id = items.caption_a
join systems as system_a on system_a.id = a.system_id
left join captions as b on b.id = items.caption_b
left join systems as system_b on system_b.id = b.system_id;

-- The answers that a report uses.
create view study_answers as select * from all_study_answers where exclusion is null;
