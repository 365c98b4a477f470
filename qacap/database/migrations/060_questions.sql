-- The question that was asked of a photo, or '' if what was judged or handed over is a caption.
alter table previews add column question text not null default '';
alter table hand_overs add column question text not null default '';
alter table judgements add column question text not null default '';
-- Without its names and numbers. It takes the question's place as masked_a takes caption_a's.
alter table judgements add column masked_question text not null default '';
-- Tells one rater's questions apart, even if they are the same once masked.
alter table judgements add column question_key text not null default '';

drop index one_judgement_of_each_screen;
create unique index one_judgement_of_each_screen on judgements (
    photo_hash, rater, view_hash, context, question_key, model_a_hash, model_b_hash, caption_a,
    caption_b, ifnull(noise_requested, ''), ifnull(severity, ''), ifnull(seed, '')
);
